from concurrent.futures import ThreadPoolExecutor
from queue import Empty

from kombu import Connection

from replab_jobs.folder_transport import FolderTransport


def test_readers_and_writers_that_start_together_pass_each_message_once(tmp_path):
    def send_and_receive(first):
        received = []
        with Connection(transport=FolderTransport, transport_options={"folder": tmp_path}) as connection:
            queue = connection.SimpleQueue("prepare", no_ack=True)
            for number in range(first, first + 50):
                queue.put(number)
                try:
                    while True:
                        received.append(queue.get_nowait().payload)
                except Empty:
                    pass
        return received

    with ThreadPoolExecutor(8) as threads:
        received = [number for each in threads.map(send_and_receive, range(0, 400, 50)) for number in each]
    assert sorted(received) == list(range(400))

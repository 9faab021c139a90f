from django.db import models


class FileHold(models.Model):
    """Keeps a stored file from being collected until a row refers to it. See `replab_datasets.holds`.

    It stays for as long as its file does, as the record that this database stored it.
    """

    sha256 = models.CharField(max_length=64, db_index=True, help_text="Or `*`, for every file.")
    holder = models.CharField(max_length=32, db_index=True, help_text="A request's or a command's token.")
    job_id = models.BigIntegerField(null=True, help_text="It lasts while this job runs.")
    until = models.DateTimeField(null=True, help_text="In case its holder is killed. Null once released.")

    def __str__(self) -> str:
        return self.sha256

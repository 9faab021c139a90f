"""Who the subject of a video is, and who else has been seen in it."""

import math

from replab_vision.pose.people import ALIKE, Person, Subject

_MOST_OTHERS = 16
_OWN_SPACE = 0.5  # body heights
_SAME_PLACE = 0.3  # body heights
_SAME_PERSON = 1  # the highest `Person.cost` of a second sighting


class Crowd:
    def __init__(self, chosen: Subject | None = None) -> None:
        self.subject = chosen.person if chosen else None  # as last seen
        self.others = list(chosen.others) if chosen else []

    def may_be_subject(self, person: Person) -> bool:
        """After a cut everyone looks new, so only a likeness to someone else rules a person out."""
        if self.subject is None:
            return True
        cost = person.cost(self.subject)
        return not any(
            person.cost(other) < cost and person.unlikeness(other) < ALIKE for other in self.others
        )

    def resembles_subject(self, person: Person) -> bool:
        """In clothes or in place, and in size."""
        if self.subject is None:
            return False
        sizes = person.size, self.subject.size
        is_alike = person.unlikeness(self.subject) < ALIKE or self.subject.apart(person.points) < _SAME_PLACE
        return is_alike and max(sizes) < 2 * min(sizes)

    def is_in_anothers_place(self, person: Person) -> bool:
        """By position alone, since a pose that fits someone poorly samples the wrong colours."""
        from_subject = self.subject.apart(person.points) if self.subject else math.inf
        return any(other.apart(person.points) < min(from_subject, _OWN_SPACE) for other in self.others)

    def is_someone_else(self, person: Person) -> bool:
        if self.subject is None:
            return False
        return person.unlikeness(self.subject) > ALIKE and not self.may_be_subject(person)

    def note_other(self, other: Person) -> None:
        """It takes the place of any earlier sighting of the same person."""
        rest = [known for known in self.others if other.cost(known) > _SAME_PERSON]
        self.others = [*rest[-_MOST_OTHERS:], other]

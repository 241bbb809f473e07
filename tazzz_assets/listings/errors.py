"""The errors of a record or a file that gave no car. Each message is a cause that an operator can act on."""


class BadListing(ValueError):
    """One record is wrong. It is rejected and kept; the rest of its file is loaded."""


class BadFile(ValueError):
    """A file is damaged or past a limit. It is rejected; the other files are loaded."""


class NoListings(Exception):
    """A file holds no listings. It is named and skipped, which is no fault."""


class Refusal(NoListings):
    """The platform answered with an error or a challenge page. That never means "no cars"."""


class UnknownReply(Refusal):
    """A reply is neither the expected data nor a known challenge. Only many in a row are a refusal."""


class AdvertClosed(NoListings):
    """The platform says that the advert was taken down, and shows nothing of it. It counts as a 404."""

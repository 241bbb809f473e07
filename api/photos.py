"""The mirrored photos. They are plain files, so they are served even while the database is down."""

from litestar import Controller, get
from litestar.datastructures import State
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import File

from api.problems import documented
from tazzz_assets.enrichment.photos.files import API_PATH, find_photo, media_type_of

_HEADERS = {
    "Cache-Control": "public, max-age=31536000, immutable",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; sandbox",
}


class PhotosController(Controller):
    path = API_PATH
    tags = ("Cars",)

    @get(
        "/{name:str}",
        operation_id="getPhoto",
        summary="A mirrored photo, at the path that a card gives",
        media_type="image/*",
        responses=documented(NOT_FOUND="There is no such photo."),
        sync_to_thread=True,
    )
    def get_photo(self, name: FromPath[str], state: State) -> File:
        path = find_photo(state.settings, name)
        if path is None:
            raise NotFoundException("There is no such photo.")
        return File(
            path,
            filename=name,
            media_type=media_type_of(name),
            content_disposition_type="inline",
            headers=_HEADERS,
        )

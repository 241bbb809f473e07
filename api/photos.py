from litestar import Controller


class PhotosController(Controller):
    path = "/photos"

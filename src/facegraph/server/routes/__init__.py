"""The routes under /api. Each takes uploads and options, calls the library, and sends its record."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from facegraph.gallery import Gallery
from facegraph.server.routes import library, people, uploads
from facegraph.server.routes.work import Pool
from facegraph.server.scanning import BackgroundScan
from facegraph.server.schemas import failures


def api_router(gallery: Gallery, scan: BackgroundScan, jobs: int) -> APIRouter:
    router = APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer())],  # For the document: `Guard` has checked the token already.
        responses=failures(401, 413, 422, 500, 503),
        generate_unique_id_function=lambda route: route.name,
    )
    pool = Pool(jobs)
    uploads.add_routes(router, gallery, pool)
    people.add_routes(router, gallery, pool)
    library.add_browsing(router, gallery, pool)
    library.add_changes(router, gallery)
    library.add_upkeep(router, gallery, scan)
    return router

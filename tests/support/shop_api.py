"""A FastAPI service on loopback, whose description FastAPI itself generates."""

import socket
import threading
from contextlib import contextmanager
from typing import Annotated, Literal

import uvicorn
from fastapi import Cookie, Depends, FastAPI, Header, HTTPException, Query
from fastapi.responses import RedirectResponse
from fastapi.security import APIKeyHeader, HTTPBasic, HTTPBasicCredentials, HTTPBearer
from pydantic import BaseModel

TOKEN = "s3cret-t0ken"


class Category(BaseModel):
    name: str
    parent: "Category | None" = None


class Item(BaseModel):
    id: int
    name: str
    price: float = 1.5
    category: Category | None = None


def shop_app():
    app = FastAPI(title="Shop")

    @app.get("/items/{item_id}", response_model_exclude_none=True)
    def read_item(item_id: int) -> Item:
        return Item(id=item_id, name="lamp")

    @app.put("/items/{id}")
    def replace_item(id: int, item: Item) -> dict:
        return {"path": id, "item": item.model_dump(exclude_none=True)}

    @app.post("/items", status_code=201)
    def add_items(items: list[Item]) -> list[str]:
        return [item.name for item in items]

    @app.delete("/items/{item_id}", status_code=204)
    def remove_item(item_id: int) -> None:
        pass

    @app.get("/search/{end}")
    def search(
        end: str,
        model: str,
        limit: int = 10,
        order: Literal["up", "down"] = "up",
        size: Annotated[int | None, Query(alias="page[size]")] = None,
        x_trace: Annotated[str | None, Header()] = None,
        visit: Annotated[str | None, Cookie()] = None,
    ) -> dict:
        """Find products by their model."""
        return {"end": end, "model": model, "limit": limit, "order": order, "size": size, "x": x_trace, "visit": visit}

    @app.get("/me")
    def me(bearer: Annotated[object, Depends(HTTPBearer())]) -> dict:
        if bearer.credentials != TOKEN:
            raise HTTPException(401)
        return {"user": "ann"}

    @app.get("/stock")
    def stock(key: Annotated[str, Depends(APIKeyHeader(name="X-Api-Key"))]) -> dict:
        return {"known": key == TOKEN}

    @app.get("/admin")
    def admin(given: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]) -> dict:
        return {"user": given.username}

    @app.get("/moved", include_in_schema=False)
    def moved(to: str):
        return RedirectResponse(to)

    return app


@contextmanager
def running_shop():
    """Yields the service's address. The socket listens from the start, so a request simply waits for the server."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(shop_app(), log_level="error", lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join(10)

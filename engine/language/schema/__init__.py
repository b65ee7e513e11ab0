"""The `schema` of a graph: on root it declares the request, and on end the response."""

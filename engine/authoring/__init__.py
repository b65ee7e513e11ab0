"""What an author works with: sessions and their commands, OpenAPI import, pictures, help and published tools."""

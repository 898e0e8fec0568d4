"""One module for each use case, shared by the API, the dashboard and the workers."""

FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/bothways UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies get a layer of their own, which a change to the code leaves alone.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-cache --no-install-project
COPY README.md LICENSE ./
COPY app app
COPY workers workers
RUN uv sync --locked --no-dev --no-cache --no-editable

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 bothways \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /data bothways \
    && install -d -o bothways -g bothways -m 700 /data
COPY --from=build /opt/bothways /opt/bothways
ENV PATH=/opt/bothways/bin:$PATH BOTHWAYS_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["bothways"]
CMD ["serve", "--host", "0.0.0.0"]

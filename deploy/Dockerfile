# From the repository's root: docker build -f deploy/Dockerfile -t zonetide:0.1.0 .
FROM python:3.11-slim AS build
ENV UV_TORCH_BACKEND=cpu UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /src
COPY constraints.txt .
RUN pip install --no-cache-dir --constraint constraints.txt uv
COPY . .
RUN uv build --quiet --wheel --out-dir /build
RUN uv venv --quiet /opt/zonetide
RUN --mount=type=cache,target=/root/.cache/uv uv pip install --quiet --python /opt/zonetide --constraint constraints.txt /build/*.whl

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home zonetide
COPY --from=build /opt/zonetide /opt/zonetide
ENV PATH=/opt/zonetide/bin:$PATH
USER 10001
WORKDIR /tmp
ENTRYPOINT ["zonetide"]
CMD ["worker"]

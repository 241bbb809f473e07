# From the root of a checkout: docker build -f infra/deploy/Dockerfile -t tazzz .
FROM python:3.11-slim-trixie AS build
WORKDIR /src
COPY pyproject.toml requirements.lock ./
# The lock gives every version and hash. Taken as a constraint, it brings no development tool.
RUN python -m venv /opt/tools \
    && sed -n '/^uv==/,/[^\\]$/p' requirements.lock > uv.txt \
    && /opt/tools/bin/pip install --require-hashes --no-deps -r uv.txt \
    && echo hatchling | /opt/tools/bin/uv pip compile -q - -c requirements.lock -o tools.txt \
    && /opt/tools/bin/uv pip install --python /opt/tools --require-hashes -c requirements.lock -r tools.txt
RUN python -m venv --without-pip /opt/tazzz \
    && /opt/tools/bin/uv pip compile -q pyproject.toml --extra celery -c requirements.lock -o runtime.txt \
    && /opt/tools/bin/uv pip install --python /opt/tazzz --require-hashes -c requirements.lock -r runtime.txt \
        --compile-bytecode
COPY . .
RUN /opt/tools/bin/hatchling build --target wheel \
    && /opt/tools/bin/uv pip install --python /opt/tazzz --no-deps --compile-bytecode dist/*.whl

FROM python:3.11-slim-trixie
# pg_dump must be of the server's major version: change it together with compose.yaml's image.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --home-dir /var/lib/tazzz --shell /usr/sbin/nologin tazzz \
    && install -d -o tazzz -g tazzz -m 700 /var/lib/tazzz
COPY --from=build /opt/tazzz /opt/tazzz
ENV PATH=/opt/tazzz/bin:$PATH TAZZZ_HOME=/var/lib/tazzz
USER 10001:10001
WORKDIR /var/lib/tazzz
ENTRYPOINT ["tazzz"]
CMD ["--help"]

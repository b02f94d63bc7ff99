# CPU:  docker build -t tggan .
# CUDA: docker build -t tggan:cuda --build-arg TORCH_INDEX=https://pypi.org/simple .
# torch's wheels on PyPI bring their own CUDA libraries, so both builds share a base.

FROM python:3.12-slim AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/tggan
WORKDIR /source
COPY constraints.txt .
RUN /opt/tggan/bin/pip install --index-url "$TORCH_INDEX" "$(grep '^torch==' constraints.txt)"
COPY . .
RUN /opt/tggan/bin/pip install -c constraints.txt .

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home tggan \
    && install -d -o tggan -g tggan -m 700 /data/home /data/files
COPY --from=build /opt/tggan /opt/tggan
ENV PATH=/opt/tggan/bin:$PATH TGGAN_HOME=/data/home
USER 10001
WORKDIR /data/home
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["tggan", "serve", "--host", "0.0.0.0", "--port", "8000"]

FROM python:3.15-slim

# cpu keeps the image small; the gpu profile asks for a CUDA build of PyTorch.
ARG TORCH_BACKEND=cpu
COPY requirements.txt /source/
RUN pip install --no-cache-dir uv \
 && uv pip install --system --no-cache --torch-backend "$TORCH_BACKEND" --requirement /source/requirements.txt
COPY . /source
RUN uv pip install --system --no-cache --no-deps /source \
 && useradd --uid 1000 --create-home replab \
 && install --directory --owner replab --mode 700 /data

# YouTube changes more often than RepLab does. Empty keeps the version that RepLab was tested with.
ARG YT_DLP_VERSION=
RUN [ -z "$YT_DLP_VERSION" ] || uv pip install --system --no-cache "yt-dlp[default,deno]==$YT_DLP_VERSION"

USER replab
ENV REPLAB_HOME=/data XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["replab"]
CMD ["serve", "--host", "0.0.0.0"]

# From the repository's root: docker build -f deploy/Dockerfile -t ticksieve .
FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# RocksDB's binary links against libatomic.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends libatomic1 \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /var/lib/ticksieve
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/schemas /app/schemas
COPY --from=build /app/dist /app/dist
RUN chmod +x /app/dist/ticksieve.js && ln -s /app/dist/ticksieve.js /usr/local/bin/ticksieve

# The image's `node` user, by number so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
WORKDIR /var/lib/ticksieve
VOLUME /var/lib/ticksieve
EXPOSE 9464
ENTRYPOINT ["ticksieve"]
CMD ["run", "--config", "/etc/ticksieve/ticksieve.yaml"]

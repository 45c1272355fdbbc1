# Values for the chart valkey/valkey. They keep the chart's own image, and add the module from an init container.
# Change the image's name to where you have pushed `docker build --target library`.

extraInitContainers:
  - name: redis-hot
    image: registry.example.com/redis-hot-library:3
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      runAsNonRoot: true
      capabilities:
        drop: [ALL]
    volumeMounts:
      - name: modules
        mountPath: /modules

extraVolumes:
  - name: modules
    emptyDir: {}

extraVolumeMounts:
  - name: modules
    mountPath: /modules
    readOnly: true

valkeyConfig: |
  loadmodule /modules/libredis_hot.so
  appendonly yes
  maxmemory-policy noeviction

# By default the chart keeps no data when its pod ends.
dataStorage:
  enabled: true
  requestedSize: 8Gi

# Two pods must never write to the same volume.
deploymentStrategy: Recreate

# `redis-hot sync` on Kubernetes. The Secret `redis-hot-sync` has the keys REDIS_URL and DATABASE_URL.
# Change the image's name to where you have pushed `docker build`, and the last argument to your boards.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis-hot-sync
spec:
  # Two pods overlap during a rollout, which is safe.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: redis-hot-sync
  template:
    metadata:
      labels:
        app.kubernetes.io/name: redis-hot-sync
    spec:
      automountServiceAccountToken: false
      containers:
        - name: sync
          image: registry.example.com/redis-hot:3
          command: [redis-hot, sync, products]
          envFrom:
            - secretRef:
                name: redis-hot-sync
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 999
            capabilities:
              drop: [ALL]

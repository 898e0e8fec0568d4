# PostgreSQL, Redis and the two Secrets are yours to supply: see docs/operating.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api.yaml, worker.yaml]
images:
  - name: bothways
    newName: registry.example.com/bothways
    newTag: 0.1.0
# A change here gives the ConfigMap a new name, which restarts the pods.
configMapGenerator:
  - name: bothways-settings
    literals:
      - BOTHWAYS_CONFIG=/etc/bothways/config.toml
      - BOTHWAYS_CONCURRENCY=64
  - name: bothways-config
    files: [config.toml]

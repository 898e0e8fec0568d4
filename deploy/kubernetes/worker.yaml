apiVersion: apps/v1
kind: Deployment
metadata:
  name: bothways-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: bothways, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bothways, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      # Otherwise a Service's name becomes variables that start with BOTHWAYS_.
      enableServiceLinks: false
      # Longer than the longest call, so that a stop pays for none twice.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: bothways
          args: [worker]
          envFrom:
            - configMapRef: {name: bothways-settings}
            - secretRef: {name: bothways-providers}
          env:
            - name: BOTHWAYS_DATABASE_URL
              valueFrom: {secretKeyRef: {name: bothways, key: BOTHWAYS_DATABASE_URL}}
            - name: BOTHWAYS_REDIS_URL
              valueFrom: {secretKeyRef: {name: bothways, key: BOTHWAYS_REDIS_URL}}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/bothways, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: bothways-config}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}

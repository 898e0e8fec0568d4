apiVersion: apps/v1
kind: Deployment
metadata:
  name: bothways-api
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: bothways, app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bothways, app.kubernetes.io/component: api}
    spec:
      automountServiceAccountToken: false
      # Otherwise a Service's name becomes variables that start with BOTHWAYS_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: api
          image: bothways
          args: [serve, --host, 0.0.0.0, --workers, "0"]
          envFrom:
            - configMapRef: {name: bothways-settings}
            - secretRef: {name: bothways}
          env:
            # Named, so that no pod starts without it and makes up a key of its own.
            - name: BOTHWAYS_ADMIN_KEY
              valueFrom: {secretKeyRef: {name: bothways, key: BOTHWAYS_ADMIN_KEY}}
            - name: BOTHWAYS_DATABASE_URL
              valueFrom: {secretKeyRef: {name: bothways, key: BOTHWAYS_DATABASE_URL}}
          ports:
            - {name: http, containerPort: 8000}
          # Not /readyz: without Redis or workers the API still takes work and serves results.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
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
---
apiVersion: v1
kind: Service
metadata:
  name: bothways
spec:
  selector: {app.kubernetes.io/name: bothways, app.kubernetes.io/component: api}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bothways-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: bothways, app.kubernetes.io/component: api}

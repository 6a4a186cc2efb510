# The service, as replicas on PostgreSQL. It reads DROVER_DATABASE, DROVER_TOKEN and DROVER_ENCRYPTION_KEY from a
# secret named drover, which you make.
apiVersion: v1
kind: Namespace
metadata:
  name: drover
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: drover, namespace: drover }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: drover, namespace: drover }
spec:
  replicas: 3
  selector:
    matchLabels: { app: drover }
  template:
    metadata:
      labels: { app: drover }
    spec:
      serviceAccountName: drover
      # The service of this name would set DROVER_PORT.
      enableServiceLinks: false
      # A little more than DROVER_DRAIN_SECONDS.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: drover
          image: drover
          envFrom:
            - secretRef: { name: drover }
          env:
            - { name: DROVER_CONFIG, value: /etc/drover/drover.json }
            - { name: DROVER_DRAIN_SECONDS, value: "300" }
            - { name: DROVER_PEER_PORT, value: "7421" }
            - name: DROVER_PEER_HOST
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            # For the caches of kubectl and npm.
            - { name: HOME, value: /var/lib/drover }
          ports:
            - { name: http, containerPort: 7420 }
            - { name: peers, containerPort: 7421 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/drover }
            - { name: scratch, mountPath: /var/lib/drover }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: drover } }
        - { name: scratch, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: drover, namespace: drover }
spec:
  selector: { app: drover }
  ports:
    - { name: http, port: 7420, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: drover, namespace: drover }
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: drover }

apiVersion: v1
kind: Service
metadata:
  name: kriger
spec:
  selector: {app.kubernetes.io/name: kriger}
  ports:
  - {name: grpc, port: 7700, targetPort: grpc}
---
# A home has one server. Unlike a Deployment, this never starts a second pod
# while the first may be running.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kriger
spec:
  replicas: 1
  serviceName: kriger
  # Or a pod with a mistyped image would hold up the update that mends it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: kriger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kriger}
    spec:
      serviceAccountName: kriger
      enableServiceLinks: false
      # The pod's own first process then reaps orphans.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Or each start would open the home's private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: server
        image: kriger
        # The token is not encrypted inside the cluster.
        command: [kriger, serve, --listen, "0.0.0.0:7700", --insecure]
        env:
        - {name: KRIGER_HOME, value: /data/home}
        - {name: HOME, value: /tmp}
        - name: KRIGER_TOKEN
          valueFrom:
            secretKeyRef: {name: kriger, key: token}
        ports:
        - {name: grpc, containerPort: 7700}
        readinessProbe:
          grpc: {port: 7700}
          periodSeconds: 2
          timeoutSeconds: 10
        # Each running pod of a trial costs one kubectl here.
        resources:
          requests: {cpu: 250m, memory: 1Gi}
          limits: {memory: 4Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      # For the studies, and every trial's logs, checkpoints and model.
      resources:
        requests: {storage: 100Gi}

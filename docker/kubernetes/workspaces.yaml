# The namespace that workspaces run in, and all that the service may do there.
apiVersion: v1
kind: Namespace
metadata:
  name: drover-workspaces
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# A workspace's only way out is its bridge, which rides on `kubectl exec`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: drover-workspaces
  namespace: drover-workspaces
spec:
  podSelector:
    matchExpressions:
      - { key: drover.workspace, operator: Exists }
  policyTypes: [Ingress, Egress]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drover
  namespace: drover-workspaces
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [create, delete, get, list, watch]
  # Over a WebSocket, an exec begins as a GET.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [drover-workspaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drover
  namespace: drover-workspaces
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: drover }
subjects:
  - { kind: ServiceAccount, name: drover, namespace: drover }

# All that the executor kubernetes needs, in the namespace of its trials.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kriger
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kriger
rules:
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create, list, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, delete]
# Files, logs and metrics travel this way. Over WebSockets the verb is get.
- apiGroups: [""]
  resources: [pods/exec]
  verbs: [create, get]
# Only events say why a pod is not created, as under a full quota.
- apiGroups: [""]
  resources: [events]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kriger
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kriger}
subjects:
- {kind: ServiceAccount, name: kriger}

# Runs Kriger's server in a namespace, and its trials beside it:
#
#   kubectl create secret generic kriger --from-literal=token="$(openssl rand -hex 32)"
#   kubectl apply --kustomize deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml, server.yaml]
images:
- name: kriger
  # Where you have pushed the image of the Dockerfile.
  newName: registry.example.com/kriger
  newTag: "1"

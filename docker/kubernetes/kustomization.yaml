apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml, workspaces.yaml]
images:
  - { name: drover, newName: registry.example.com/drover, newTag: "1" }
configMapGenerator:
  - { name: drover, namespace: drover, files: [drover.json] }

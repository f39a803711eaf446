# An OCI Data Science job. settings.yaml makes a local folder of its bucket.
#
#   export KRIGER_SETTINGS=settings.yaml
#   kriger run job.yaml                                   # once, as on OCI
#   kriger run job.yaml --hyperparameters tuning.yaml     # tuned

kind: job
spec:
  name: letters
  infrastructure:
    kind: infrastructure
    type: dataScienceJob
    spec:
      compartmentId: ocid1.compartment.oc1..example
      projectId: ocid1.datascienceproject.oc1..example
      shapeName: VM.Standard.E4.Flex
      shapeConfigDetails: {ocpus: 1, memoryInGBs: 2}
  runtime:
    kind: runtime
    type: python
    spec:
      conda: {type: service, slug: generalml_p311_cpu_x86_64_v1}
      scriptPathURI: letters
      workingDir: letters
      entrypoint: main.py
      entryFunction: train
      args: [--order, 1]
      outputDir: output
      outputUri: oci://models@example/letters/${JOB_RUN_OCID}

uris:
  gs://example-bucket: runs

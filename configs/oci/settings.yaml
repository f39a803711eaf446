uris:
  oci://models@example: runs

# One process gets all the files, since a fix can span several and devicefix uses the cores itself.
- id: devicefix
  name: devicefix
  description: Report tensors and models that end up on the wrong device.
  entry: devicefix check
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: devicefix-apply
  name: devicefix apply
  description: Apply the safe fixes, and report the findings that are left.
  entry: devicefix apply
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

"""What every other package uses: files, tables, text, array types, ONNX sessions and workers."""

sources += files(
  'archive.c', 'checkpoint.c', 'elements.c', 'file.c', 'flo.c', 'npz.c', 'pickle.c', 'png.c',
  'rename.c', 'safetensors.c', 'tensor_file.c', 'text.c', 'torch_legacy.c', 'torch_zip.c',
)

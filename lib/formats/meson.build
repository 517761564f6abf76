sources += files(
  'archive.c', 'checkpoint.c', 'checkpoint_search.c', 'elements.c', 'file.c', 'flo.c', 'npz.c',
  'pickle.c', 'pickle_json.c', 'png.c', 'rename.c', 'safetensors.c', 'tensor_file.c', 'text.c',
  'torch_legacy.c', 'torch_zip.c',
)

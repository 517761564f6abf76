sources += files(
  'attention.c', 'conv.c', 'copy.c', 'direct.c', 'pack.c', 'peak.c', 'pool.c', 'rows.c',
  'winograd.c', 'winograd_pack.c', 'winograd_plan.c',
)

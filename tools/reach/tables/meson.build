table_sources = files('names.c', 'numbers.c', 'summaries.c', 'table.c', 'table_write.c')
table_dependencies = [cc.find_library('csv', has_headers: 'csv.h'), dependency('libutf8proc')]

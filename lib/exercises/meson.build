sources += files('catalogue.c', 'daily.c')

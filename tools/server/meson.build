if not have_server
  subdir_done()
endif

pages = custom_target('pages',
  input: files(
    'web/alert.js', 'web/api.js', 'web/app.js', 'web/chart.js', 'web/clinic.js', 'web/dom.js',
    'web/evaluation.js', 'web/exercises.js', 'web/icon-192.png', 'web/icon-512.png',
    'web/index.html', 'web/information.js', 'web/manifest.json', 'web/offline.js', 'web/progress.js',
    'web/recorder.js', 'web/reminders.js', 'web/sign-in.js', 'web/style.css', 'web/words.js',
  ),
  output: 'embedded.c',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'],
)

reach_server = executable('reach-server', pages, home_sources,
  'accounts.c', 'assessor.c', 'backup.c', 'child.c', 'clock.c', 'database.c', 'evaluations.c',
  'fields.c', 'folder.c', 'guesses.c', 'http.c', 'levels.c', 'listen.c', 'logins.c', 'main.c',
  'pages.c', 'patients.c', 'programme.c', 'queue.c', 'reminders.c', 'reply.c', 'routes.c',
  'schema.c', 'staging.c', 'transaction.c', 'uploads.c', 'videos.c',
  dependencies: [shell_dep, server_dependencies],
  install_rpath: library_home,
  install_dir: server_home,
  install: true,
)

if check.found()
  test('daily', executable('check-daily', 'daily.c', '../trial.c', dependencies: [reach_dep, check, math]),
    suite: 'home',
  )
endif
if check.found() and have_server
  test('migration',
    executable('check-migration', 'migration.c', '../../tools/server/database.c',
      '../../tools/server/transaction.c',
      dependencies: [reach_dep, check, jansson, server_dependencies, dependency('threads')],
    ),
    suite: 'home',
  )
endif

can_serve = have_server and have_video
home_suites = {
  'browser': can_serve and have_reference and find_program('chromium', required: false).found(),
  'failures': can_serve,
  'backup': can_serve,
  'tags': can_serve,
  'levels': can_serve,
  'upgrade': can_serve,
  'access': can_serve,
  'start': can_serve,
  'programme': can_serve,
  'plan': true,
}
foreach name, possible : home_suites
  test(name, name == 'browser' ? reference : python,
    args: possible ? ['-m', 'unittest', 'test_' + name] : ['-c', 'raise SystemExit(77)'],
    workdir: here / 'home',
    env: environment + {'PYTHONPATH': ':'.join([here, here / 'home', here / 'command', here / '../tools/server'])},
    depends: can_serve ? [reach_command, reach_server, media] : reach_command,
    suite: 'home',
    timeout: 900,
  )
endforeach

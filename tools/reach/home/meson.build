command_sources += files('launch.c', 'plan.c')
home_sources = files('content.c', 'serve.c') # the server has these too

server_dependencies = []
have_server = true
foreach name, version : {'libmicrohttpd': '0.9.71', 'sqlite3': '3.35', 'libsodium': '1.0.15'}
  part = dependency(name, version: '>=' + version, required: get_option('server'))
  have_server = have_server and part.found()
  server_dependencies += part
endforeach

# Where `reach` looks for the server: in the build tree, under a prefix that may have been moved, and
# where it was installed.
server_home = get_option('libexecdir') / 'reach'
server_places = '-DSERVER_PLACES="../server","@0@","@1@"'.format(
  '..' / server_home, get_option('prefix') / server_home)

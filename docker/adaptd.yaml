# The image's configuration. Mount your own over /etc/adaptd/adaptd.yaml.
# It names no network: compose.yaml, or your `docker run`, adds one with --allow.
bind: 0.0.0.0
http: {token_file: /var/lib/adaptd/token}

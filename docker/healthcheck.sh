#!/bin/bash
# Asks /healthz through the shell's own sockets, since the image has no HTTP client.
set -eu

exec 3<>/dev/tcp/127.0.0.1/9740
printf 'GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n' >&3
read -r _ status _ <&3
[[ $status == 200 ]]

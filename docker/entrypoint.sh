#!/bin/sh
# Makes the API's token at the first start, then becomes adaptd.
set -eu

token=$STATE_DIRECTORY/token
if [ "${1:-}" = serve ] && [ ! -s "$token" ]; then
  (umask 077 && od -An -N24 -tx1 -w24 /dev/urandom | tr -d ' ' >"$token")
fi
exec adaptd "$@"

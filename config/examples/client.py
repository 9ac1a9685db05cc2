"""Sends a simulated oven to adaptd and prints what it has learnt: python3 client.py [PORT]"""

import random
import socket
import sys

port = int(sys.argv[1]) if len(sys.argv) > 1 else 7400
with socket.socket(type=socket.SOCK_DGRAM) as daemon:
    daemon.settimeout(5)
    daemon.connect(("127.0.0.1", port))
    y = 20.0
    for seq in range(1000):
        u = random.uniform(0, 10)
        daemon.send(f"oven y={y},u={u},seq={seq}i".encode())
        reply = daemon.recv(65536).decode()
        y = 0.9 * y + 0.5 * u + 2 + random.gauss(0, 0.05)

for field in reply.split()[1].split(","):
    print(field)

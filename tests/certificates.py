"""Certificates and keys for the tests of TLS."""

import subprocess


def certificate(folder, name, *, subject=None, hosts="IP:127.0.0.1", authority=None):
    """Gives NAME.pem and NAME.key. It signs itself, unless `authority` names another certificate of the folder."""
    command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={subject or name}"
    command += f" -keyout {name}.key -out {name}.pem -addext subjectAltName={hosts}"
    if authority:
        command += f" -CA {authority}.pem -CAkey {authority}.key"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem", folder / f"{name}.key"

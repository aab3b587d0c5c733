# The site, PostgreSQL and one node. docs/deployment.md says how to start it, and what the node is granted.
name: tiltyard

x-tiltyard: &tiltyard
  image: localhost/tiltyard
  build:
    context: ..
    dockerfile: deploy/Containerfile
  restart: unless-stopped
  stop_grace_period: 30s
  # Ray keeps the bundles that are on their way in shared memory.
  shm_size: 512m
  cap_drop: [ALL]

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tiltyard
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?write it in deploy/.env}
    networks: [database]
    volumes: [database:/var/lib/postgresql/data]

  # It runs no entrant's code, and so needs no privilege.
  site:
    <<: *tiltyard
    hostname: site
    command: [serve, --host, 0.0.0.0]
    # It exits if PostgreSQL is not ready yet, and is started again.
    depends_on: [database]
    environment:
      TILTYARD_DATABASE_URL: postgresql://tiltyard:${DATABASE_PASSWORD}@database/tiltyard
      TILTYARD_CLUSTER: node:6379
      TILTYARD_SANDBOX: none
      RAY_AUTH_TOKEN: ${CLUSTER_TOKEN:?write it in deploy/.env}
    security_opt: [no-new-privileges]
    networks: [database, cluster]
    ports: ["127.0.0.1:8000:8000"]
    volumes: [site:/var/lib/tiltyard]

  # It has neither the database's password nor a way to the database.
  node:
    <<: *tiltyard
    entrypoint: [as-node, tini, --, tiltyard]
    command: [node, --head, --name, node]
    environment:
      RAY_AUTH_TOKEN: ${CLUSTER_TOKEN}
    user: root
    cap_add: [DAC_OVERRIDE, KILL, SETGID, SETUID, SYS_ADMIN, SYS_NICE]
    security_opt: [no-new-privileges, seccomp=unconfined, apparmor=unconfined, label=disable]
    networks: [cluster]
    volumes: [node:/var/lib/tiltyard]

networks:
  cluster: {}
  database: {internal: true}

volumes:
  database: {}
  node: {}
  site: {}

# An example for `ray up`, on machines that you have already. It has not been run: see docs/cluster.md.
# Install Tiltyard on each as docs/deployment.md says, with the extra `cluster`, and give root the same
# /root/.ray/auth_token on all. For machines that come and go, use one of Ray's cloud providers here.
cluster_name: tiltyard

provider:
  type: local
  head_ip: 10.0.0.5
  worker_ips: [10.0.0.6, 10.0.0.7]

auth:
  ssh_user: root

min_workers: 2
max_workers: 2

head_start_ray_commands:
  - /opt/tiltyard/.venv/bin/ray stop
  - >-
    RAY_AUTH_MODE=token RAY_memory_monitor_refresh_ms=0 /opt/tiltyard/.venv/bin/ray start --head --port=6379
    --num-cpus=0 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - /opt/tiltyard/.venv/bin/ray stop
  - >-
    RAY_AUTH_MODE=token RAY_memory_monitor_refresh_ms=0 /opt/tiltyard/.venv/bin/ray start
    --address=$RAY_HEAD_IP:6379 --disable-usage-stats

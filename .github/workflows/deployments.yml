name: Deployments

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  smoke:
    name: Smoke test on ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        platform: [compose, kind]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      DEUCE_ADMIN_EMAIL: operator@example.org
    steps:
      - uses: actions/checkout@v5
      - name: Make the operator's password
        run: |
          password=$(openssl rand -hex 16)
          echo "::add-mask::$password"
          echo "DEUCE_ADMIN_PASSWORD=$password" >>"$GITHUB_ENV"

      - name: Start Compose
        if: matrix.platform == 'compose'
        run: docker compose up --detach

      - if: matrix.platform == 'kind'
        uses: helm/kind-action@v1
        with:
          cluster_name: deuce
      - name: Deploy to kind
        if: matrix.platform == 'kind'
        run: |
          docker build --file deploy/Dockerfile --tag deuce:local .
          kind load docker-image deuce:local --name deuce
          k8s/make-secrets bundled
          kubectl apply --warnings-as-errors --kustomize k8s/overlays/bundled
          kubectl --namespace deuce wait deployments --all --for condition=Available --timeout 10m
          kubectl --namespace deuce port-forward service/deuce-gateway 8080 >/dev/null &

      - run: scripts/smoke http://127.0.0.1:8080

      - name: Show Compose's logs
        if: failure() && matrix.platform == 'compose'
        run: docker compose ps --all && docker compose logs --tail 100
      - name: Show the pods' logs
        if: failure() && matrix.platform == 'kind'
        run: |
          kubectl --namespace deuce get pods,events
          kubectl --namespace deuce logs --selector app.kubernetes.io/name --prefix --tail 100

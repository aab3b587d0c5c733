import grimp


def test_no_package_and_its_own_module_import_each_other():
    """import-linter looks for circles only among siblings."""
    graph = grimp.build_graph("tiltyard", cache_dir=None)
    circles = [
        graph.find_shortest_chain(package, module)
        for module in graph.modules
        for package in graph.find_modules_directly_imported_by(module)
        if module.startswith(f"{package}.") and graph.chain_exists(package, module)
    ]
    assert circles == []

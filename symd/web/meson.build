web_needs = [cache, headers_of['libcurl']]

web = declare_dependency(
  dependencies: web_needs,
  link_with: static_library('symd-web', 'bucket.c', 'web.c', dependencies: web_needs),
)

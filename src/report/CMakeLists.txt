adaptd_module(report COLD PUBLIC adaptd::channel nlohmann_json::nlohmann_json PRIVATE fmt::fmt)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
find_path(DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
file(GLOB assets CONFIGURE_DEPENDS assets/*)
adaptd_embed(adaptd_report asset
  ${assets} ${DYGRAPHS_DIR}/dygraph.min.js ${DYGRAPHS_DIR}/dygraph.min.css)

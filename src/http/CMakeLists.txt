adaptd_module(http COLD PUBLIC adaptd::server adaptd::report
  PRIVATE adaptd_asio PkgConfig::prometheus spdlog::spdlog)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB assets CONFIGURE_DEPENDS assets/*)
adaptd_embed(adaptd_http http_asset ${assets})

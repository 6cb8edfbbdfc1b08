#include "symd/cli/deferred/deferred.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

FORWARD_BARE(LIBRARY_DEFLATE, struct libdeflate_decompressor *, libdeflate_alloc_decompressor)
FORWARD(LIBRARY_DEFLATE, void, libdeflate_free_decompressor, struct libdeflate_decompressor *)
FORWARD(LIBRARY_DEFLATE, enum libdeflate_result, libdeflate_zlib_decompress,
        struct libdeflate_decompressor *, const void *, size_t, void *, size_t, size_t *)
FORWARD(LIBRARY_DEFLATE, enum libdeflate_result, libdeflate_deflate_decompress_ex,
        struct libdeflate_decompressor *, const void *, size_t, void *, size_t, size_t *, size_t *)
FORWARD(LIBRARY_DEFLATE, uint32_t, libdeflate_adler32, uint32_t, const void *, size_t)

FORWARD(LIBRARY_LZMA, lzma_ret, lzma_stream_footer_decode, lzma_stream_flags *, const uint8_t *)
FORWARD(LIBRARY_LZMA, lzma_ret, lzma_index_buffer_decode, lzma_index **, uint64_t *,
        const lzma_allocator *, const uint8_t *, size_t *, size_t)
FORWARD(LIBRARY_LZMA, lzma_vli, lzma_index_uncompressed_size, const lzma_index *)
FORWARD(LIBRARY_LZMA, void, lzma_index_end, lzma_index *, const lzma_allocator *)
FORWARD(LIBRARY_LZMA, lzma_ret, lzma_stream_buffer_decode, uint64_t *, uint32_t,
        const lzma_allocator *, const uint8_t *, size_t *, size_t, uint8_t *, size_t *, size_t)

FORWARD(LIBRARY_ZSTD, unsigned, ZSTD_isError, size_t)
FORWARD(LIBRARY_ZSTD, ZSTD_ErrorCode, ZSTD_getErrorCode, size_t)
FORWARD(LIBRARY_ZSTD, const char *, ZSTD_getErrorName, size_t)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_decompress, void *, size_t, const void *, size_t)
FORWARD_BARE(LIBRARY_ZSTD, ZSTD_DStream *, ZSTD_createDStream)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_decompressStream, ZSTD_DStream *, ZSTD_outBuffer *,
        ZSTD_inBuffer *)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_freeDStream, ZSTD_DStream *)
FORWARD_BARE(LIBRARY_ZSTD, ZSTD_CCtx *, ZSTD_createCCtx)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_CCtx_setParameter, ZSTD_CCtx *, ZSTD_cParameter, int)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_compressBound, size_t)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_compressCCtx, ZSTD_CCtx *, void *, size_t, const void *, size_t,
        int)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_compressStream2, ZSTD_CCtx *, ZSTD_outBuffer *, ZSTD_inBuffer *,
        ZSTD_EndDirective)
FORWARD(LIBRARY_ZSTD, size_t, ZSTD_freeCCtx, ZSTD_CCtx *)

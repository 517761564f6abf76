/* Looks at the units (NALs) of an H.264 or HEVC packet, without decoding them. */
#ifndef REACH_MEDIA_NAL_H
#define REACH_MEDIA_NAL_H

#include <libavcodec/avcodec.h>
#include <stdbool.h>

typedef struct nal_syntax {
    enum AVCodecID codec; /* AV_CODEC_ID_NONE if it has no such units */
    int length_bytes;     /* before each unit; 0 if start codes divide them */
} nal_syntax;

typedef enum picture_kind {
    PICTURE_NONE,
    PICTURE_ORDINARY,
    PICTURE_IDR,      /* nothing after it refers to anything before it */
    PICTURE_OPEN_KEY, /* decoding can start here, without the pictures that lead it */
} picture_kind;

typedef struct nal_facts {
    picture_kind picture;
    int hevc_pictures; /* more than 1 if it has layers */
    bool has_parameters, has_recovery_point, has_malformed_message;
    bool has_orientation;
    int32_t matrix[9]; /* of that message, as libavutil/display.h has it */
} nal_facts;

nal_syntax reach_nal_syntax(const AVCodecParameters *coded);

/* A strict decoder stops at a damaged metadata message (SEI), though the picture is whole. So this
 * also turns into filler each message that is malformed, or that the pixels do not depend on. */
int reach_nal_prepare(nal_syntax syntax, AVPacket *packet, nal_facts *facts);
/* The same for the messages in an HEVC stream's header. */
void reach_nal_prepare_header(nal_syntax syntax, uint8_t *header, size_t size);

#endif
